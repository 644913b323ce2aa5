"""The `vulkan` benchmark: our Vulkan driver beside IREE's, on the same bytecode."""
