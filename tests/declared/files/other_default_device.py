"""The library's kernels, where new tensors go to another device than the inputs, as with a GPU."""

import torch

from opsieve import files, library_source

FILES = library_source.files()


def __getattr__(name):
    if name not in FILES:
        raise AttributeError(name)
    kernel = files.module_of(str(FILES[name])).kernel

    def call(*arguments):
        with torch.device("meta"):
            return kernel(*arguments)

    return call
