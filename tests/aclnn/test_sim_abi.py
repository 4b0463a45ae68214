"""The software NPU catches a caller that breaks ACL's rules, so that it tests the adapter."""

import ctypes
import struct
from ctypes import byref, c_int64, c_size_t, c_uint64, c_void_p

import pytest

F32, F16, INT8, ND = 0, 1, 2, 2
UPLOAD, DOWNLOAD = 1, 2
BAD_POINTER, MISUSE = 100000, 107000


class Caller:
    """One call of anti-quant, 3 times 2, a step at a time."""

    def __init__(self, library):
        self.acl = acl = ctypes.CDLL(str(library))
        acl.aclCreateTensor.restype = c_void_p
        acl.aclGetRecentErrMsg.restype = ctypes.c_char_p
        self.stream = c_void_p()
        assert acl.aclInit(None) == acl.aclrtSetDevice(0) == 0
        assert acl.aclrtCreateStream(byref(self.stream)) == 0
        self.memory = [self.upload(data) for data in (b"\3", struct.pack("f", 2), b"\0\0")]
        self.tensors = [self.describe(*each) for each in zip(self.memory, (INT8, F32, F16))]

    def upload(self, data):
        address, size = c_void_p(), c_size_t(len(data))
        assert self.acl.aclrtMalloc(byref(address), size, 0) == 0
        assert self.acl.aclrtMemcpy(address, size, data, size, UPLOAD) == 0
        return address

    def describe(self, address, dtype, offset=0):
        one, rank = byref(c_int64(1)), c_uint64(1)
        made = self.acl.aclCreateTensor(
            one, rank, dtype, one, c_int64(offset), ND, one, rank, address
        )
        return c_void_p(made)

    def plan(self):
        x, scale, y = self.tensors
        executor = c_void_p()
        first_phase = self.acl.aclnnAscendAntiQuantGetWorkspaceSize
        status = first_phase(x, scale, None, c_int64(F16), 0, y, byref(c_uint64()), byref(executor))
        assert status == 0
        return executor

    def launch(self, executor, name="aclnnAscendAntiQuant"):
        return getattr(self.acl, name)(None, c_uint64(0), executor, self.stream)

    def synchronise(self):
        return self.acl.aclrtSynchronizeStream(self.stream)

    def read(self):
        y = ctypes.create_string_buffer(2)
        status = self.acl.aclrtMemcpy(y, c_size_t(2), self.memory[2], c_size_t(2), DOWNLOAD)
        return status, struct.unpack("e", y)[0]

    def finish(self):
        for tensor in self.tensors:
            self.acl.aclDestroyTensor(tensor)
        for address in self.memory:
            self.acl.aclrtFree(address)
        self.acl.aclrtDestroyStream(self.stream)
        self.acl.aclrtResetDevice(0)
        return self.acl.aclFinalize()

    def message(self):
        return (self.acl.aclGetRecentErrMsg() or b"").decode()


@pytest.fixture
def caller(build):
    made = Caller(build / "lib" / "opsieve" / "libopsieve_sim.so")
    yield made
    made.acl.aclFinalize()
    made.message()


def test_a_correct_caller_gets_its_answer(caller):
    assert caller.launch(caller.plan()) == caller.synchronise() == 0
    assert caller.read() == (0, 6)
    assert (caller.finish(), caller.message()) == (0, "")


@pytest.mark.parametrize(
    "leak, message",
    [
        (lambda caller: caller.tensors.pop(), "leaked: 1 tensor"),
        (lambda caller: caller.plan(), "leaked: 1 executor"),
        (lambda caller: caller.memory.pop(), "leaked: device memory"),
    ],
)
def test_a_leak_fails_finalising(caller, leak, message):
    leak(caller)
    assert caller.finish() == MISUSE
    assert message in caller.message()


def test_no_bytes_and_null_pointers_are_refused_as_by_cann_8_5(caller):
    acl, device, none, one = caller.acl, caller.memory[0], c_size_t(0), c_size_t(1)
    assert acl.aclrtMemcpy(device, one, b"1", none, UPLOAD) == MISUSE
    assert acl.aclrtMemcpy(ctypes.create_string_buffer(1), one, device, none, DOWNLOAD) == MISUSE
    assert acl.aclrtMemset(device, one, 0, none) == MISUSE
    assert acl.aclrtMemcpy(None, none, b"1", none, UPLOAD) == BAD_POINTER
    assert acl.aclrtMemcpy(device, one, None, one, UPLOAD) == BAD_POINTER
    assert acl.aclrtMemset(None, none, 0, none) == BAD_POINTER
    assert acl.aclrtMalloc(byref(c_void_p()), none, 0) == BAD_POINTER
    assert acl.aclrtMalloc(None, one, 0) == acl.aclrtFree(None) == BAD_POINTER
    assert acl.aclrtCreateStream(None) == acl.aclrtGetDeviceCount(None) == BAD_POINTER


def test_an_executor_runs_once(caller):
    executor = caller.plan()
    assert caller.launch(executor) == 0
    assert caller.launch(executor) == MISUSE
    assert "the executor is used up" in caller.message()


def test_an_executor_is_one_operators(caller):
    assert caller.launch(caller.plan(), "aclnnMhcPre") == MISUSE


def test_descriptors_must_outlive_the_second_phase(caller):
    executor = caller.plan()
    caller.acl.aclDestroyTensor(caller.tensors[0])
    assert caller.launch(executor) == MISUSE


def test_a_host_pointer_is_no_storage(caller):
    assert not caller.describe(ctypes.create_string_buffer(64), INT8)
    assert "host pointer" in caller.message()


def test_a_view_stays_inside_its_storage(caller):
    assert not caller.describe(caller.memory[0], INT8, offset=1)
    assert "past its storage" in caller.message()


def test_a_read_must_wait_for_the_stream(caller):
    assert caller.launch(caller.plan()) == 0
    assert caller.read() == (MISUSE, 0)
    assert "before the stream is synchronised" in caller.message()
    # A caller that drops that status is still caught.
    assert caller.synchronise() == MISUSE
