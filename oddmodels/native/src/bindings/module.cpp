// The extension module. It is built once for each instruction set, under the name MODULE_NAME.

#include "bindings/python.h"

// The extra step expands MODULE_NAME before nanobind pastes it.
#define ODDMODELS_MODULE(name, variable) NB_MODULE(name, variable)

ODDMODELS_MODULE(MODULE_NAME, module) {
    nanobind::set_leak_warnings(false); // a thread may still hold a search when Python exits
    oddmodels::bind_annealing(module.def_submodule("annealing"));
    oddmodels::bind_construction(module.def_submodule("construction"));
    oddmodels::bind_exact(module.def_submodule("exact"));
    oddmodels::bind_margins(module.def_submodule("margins"));
    oddmodels::bind_oblique(module.def_submodule("oblique"));
    oddmodels::bind_ranks(module.def_submodule("ranks"));
    oddmodels::bind_ruled(module.def_submodule("ruled"));
}
