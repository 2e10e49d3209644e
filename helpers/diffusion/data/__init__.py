"""Reading, checking and preparing the tables of a school study."""
