"""What `validate` checks beyond the pipeline's own steps, and `breaking`."""
