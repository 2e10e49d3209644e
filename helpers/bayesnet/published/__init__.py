"""What only the paper's comparison needs: mean imputation, and multiple imputation by trees."""
