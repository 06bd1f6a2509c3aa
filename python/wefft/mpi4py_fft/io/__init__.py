"""HDF5 and NetCDF files of distributed arrays, in mpi4py-fft's layouts. They need h5py or netCDF4, of any build."""

from .file_base import FileBase
from .generate_xdmf import generate_xdmf
from .h5py_file import HDF5File
from .nc_file import NCFile

__all__ = ["FileBase", "HDF5File", "NCFile", "generate_xdmf"]
