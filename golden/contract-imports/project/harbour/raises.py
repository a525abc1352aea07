import os

print("Loading")
KEY = os.environ["HARBOUR_KEY"]
