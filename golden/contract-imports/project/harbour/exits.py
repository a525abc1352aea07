import sys

sys.exit("No configuration.")
