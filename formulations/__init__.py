"""What is wanted, and how it is written as a MILP. Import the everyday API from `oddmodels`."""
