// What the bindings of all engines share.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/shared_ptr.h>

#include <memory>
#include <type_traits>

#include "common/array.h"

namespace oddmodels {

namespace nb = nanobind;
using namespace nb::literals;

// Marks a call during which other Python threads may run.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// An attribute of a Python object, as the type of the field that it initialises.
struct Attribute {
    nb::handle owner;
    const char* name;

    template <class T> operator T() const { return nb::cast<T>(owner.attr(name)); }
};

void bind_annealing(nb::module_ module);
void bind_construction(const nb::module_& module);
void bind_exact(nb::module_ module);
void bind_margins(const nb::module_& module);
void bind_oblique(nb::module_ module);
void bind_ranks(nb::module_ module);
void bind_ruled(const nb::module_& module);

} // namespace oddmodels

// A C-contiguous NumPy array of just the right type is an `Array`. It is never copied.
template <class T> struct nanobind::detail::type_caster<oddmodels::Array<T>> {
    using Source = ndarray<T, c_contig, device::cpu>;
    NB_TYPE_CASTER(oddmodels::Array<T>, const_name("numpy.ndarray"))

    bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* cleanup) noexcept {
        make_caster<Source> caster;
        if (!caster.from_python(source, 0, cleanup)) {
            return false;
        }
        const auto owner = std::make_shared<Source>(std::move(caster.value));
        value = {{owner->data(), owner->size()}, owner};
        return true;
    }
};
