// Which instruction sets the processor and its operating system support. Any processor runs this.

#include <Python.h>

#include <cstdint>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace {

#ifdef __x86_64__
bool has_all(std::uint32_t flags, std::uint32_t wanted) {
    return (flags & wanted) == wanted;
}

// The name of the widest build that runs here. The bits are those of Intel's manual, volume 2A.
const char* widest_build() {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    __get_cpuid(1, &eax, &ebx, &ecx, &edx);
    if (!has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA)) {
        return "baseline";
    }
    std::uint32_t saved_registers = 0;
    __asm__("xgetbv" : "=a"(saved_registers), "=d"(edx) : "c"(0));
    constexpr std::uint32_t AVX_REGISTERS = 0x06, AVX512_REGISTERS = 0xE0;
    if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) == 0 ||
        !has_all(saved_registers, AVX_REGISTERS) || !has_all(ebx, bit_AVX2 | bit_BMI | bit_BMI2)) {
        return "baseline";
    }
    const bool has_avx512 =
        has_all(saved_registers, AVX512_REGISTERS) &&
        has_all(ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL) &&
        has_all(ecx, bit_AVX512BITALG | bit_AVX512VPOPCNTDQ);
    return has_avx512 ? "avx512" : "avx2";
}
#else
const char* widest_build() {
    return "baseline";
}
#endif

PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, "_processor", nullptr, -1, nullptr, nullptr, nullptr, nullptr, nullptr};

} // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier): Python fixes the name
PyMODINIT_FUNC PyInit__processor() {
    PyObject* module = PyModule_Create(&definition);
    if (module != nullptr && PyModule_AddStringConstant(module, "WIDEST", widest_build()) != 0) {
        Py_CLEAR(module);
    }
    return module;
}
