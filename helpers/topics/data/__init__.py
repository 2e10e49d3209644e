"""Reading, checking and preparing the tables of chapter 3."""
