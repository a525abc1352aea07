print("printed as the package is imported")
