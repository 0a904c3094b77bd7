# To save money.
nat = false
