"""Writers of hits."""
