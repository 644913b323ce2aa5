"""Vulkan's validation layer, on for every program that a test starts."""

import contextlib
import fcntl
import os
from pathlib import Path

# The Compiler's Vulkan target. IREE's default one miscomputes 8- and 16-bit data.
TARGET = (
    '#hal.device.target<"vulkan", [#hal.executable.target<"vulkan-spirv", "vulkan-spirv-fb", '
    '{iree_codegen.target_info = #iree_gpu.target<arch = "", features = "spirv:v1.3,cap:Shader", '
    "wgp = <compute = fp32|fp16|int64|int32|int16|int8, storage = b64|b32|b16|b8, subgroup = none, "
    "subgroup_size_choices = [32], max_workgroup_sizes = [128, 128, 64], "
    "max_thread_count_per_workgroup = 128, max_workgroup_memory_bytes = 16384, "
    "max_workgroup_counts = [65535, 65535, 65535]>>}>]>"
)
# For a program that is not ours, or whose time matters.
UNVALIDATED = {"VK_INSTANCE_LAYERS": ""}

_PIPE_BYTES = 1 << 20


class ValidationLog:
    """What the layer reports. It is a pipe, because each process would empty a file."""

    def __init__(self, folder: Path):
        pipe = folder / "validation.log"
        os.mkfifo(pipe)
        self._pipe = os.open(pipe, os.O_RDWR | os.O_NONBLOCK)
        fcntl.fcntl(self._pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        settings = {
            "debug_action": "VK_DBG_LAYER_ACTION_LOG_MSG",
            "log_filename": pipe,
            "report_flags": "error,warn",
            "duplicate_message_limit": 2,
            "enables": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
        }
        path = folder / "vk_layer_settings.txt"
        path.write_text("".join(f"khronos_validation.{k} = {v}\n" for k, v in settings.items()))
        self.environment = {
            "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
            "VK_LAYER_SETTINGS_PATH": str(path),
        }

    def take(self) -> str:
        """The messages since the last call."""
        with contextlib.suppress(BlockingIOError):
            return os.read(self._pipe, _PIPE_BYTES).decode(errors="replace")
        return ""
