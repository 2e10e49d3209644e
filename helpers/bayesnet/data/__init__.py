"""Reading, checking and preparing the tables of this chapter."""
