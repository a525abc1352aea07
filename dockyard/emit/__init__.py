"""Find and run generators, compare their files with the disk, and write safely."""
