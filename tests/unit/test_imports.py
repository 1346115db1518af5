"""No module imports itself by way of others, not even inside a function or for its types."""

import graphlib

import grimp


def test_there_is_no_import_circle():
    imports = grimp.build_graph("verijury", cache_dir=None)
    graph = {module: imports.find_modules_directly_imported_by(module) for module in imports.modules}
    # The sorter raises an error that lists the circle.
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(imports.modules)
