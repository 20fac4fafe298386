"""What differs between the browser and CPython: files, HDF5, storage, threads and the page."""
