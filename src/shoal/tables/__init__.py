"""Reading and writing files: frames and arrays out."""
