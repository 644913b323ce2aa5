// Closes what `begin.inc` opened, with the entry point.

#ifdef VULKAN
void main() {
  run();
}
#else
};  // struct Kernel

// A load from memory that is known to be constant may move anywhere, even past `issue_loads()`.
#ifdef ISSUES_LOADS
#define READ_PARAMETER(index, type, name) const type* name,
#else
#define READ_PARAMETER(index, type, name) const type* __restrict name,
#endif
#define WRITE_PARAMETER(index, type, name) type* __restrict name,
#define BINDING_ARGUMENT(index, type, name) name,
#define CONSTANT_PARAMETER(name) , int name
#define CONSTANT_ARGUMENT(name) , name

extern "C" ENTRY_POINT void NAME(BINDINGS(READ_PARAMETER, WRITE_PARAMETER)
                                 unsigned* status CONSTANTS(CONSTANT_PARAMETER)) {
  Kernel{BINDINGS(BINDING_ARGUMENT, BINDING_ARGUMENT) status CONSTANTS(CONSTANT_ARGUMENT)}.run();
}
#endif
