"""The driver's own buffer copy, which is as fast as the device moves bytes."""

import pyopencl as cl

from benchmarks.measure import median_of


def opencl_device(name):
    devices = (device for platform in cl.get_platforms() for device in platform.get_devices())
    return next(it for it in devices if it.name.strip() == name)


def driver_copy_ms(device, data):
    context = cl.Context([device])
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    src, dst = (cl.Buffer(context, cl.mem_flags.READ_WRITE, len(data)) for _ in "ab")
    cl.enqueue_copy(queue, src, data)

    def sample():
        event = cl.enqueue_copy(queue, dst, src)
        event.wait()
        return (event.profile.end - event.profile.start) / 1e6

    return median_of(sample)
