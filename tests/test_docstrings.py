"""Every public function and method documents its parameters and its result, with an example."""

import inspect

import pytest
from docstring_parser import DocstringStyle, parse

import ecohealth

PUBLIC = {name: getattr(ecohealth, name) for name in ecohealth.__all__}
CLASSES = {name: one for name, one in PUBLIC.items() if inspect.isclass(one)}
FUNCTIONS = {name: one for name, one in PUBLIC.items() if name not in CLASSES} | {
    f"{name}.{key}": member
    for name, owner in CLASSES.items()
    for key, member in vars(owner).items()
    if inspect.isfunction(member) and not key.startswith("_")
}
# Properties of LayerFile and RasterFile that only our own readers use.
FOR_READERS = {"content", "files", "patterns"}


def parsed(member):
    return parse(inspect.getdoc(member), DocstringStyle.NUMPYDOC)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_its_parameters_and_result_with_an_example(name):
    doc, signature = parsed(FUNCTIONS[name]), inspect.signature(FUNCTIONS[name])
    parameters = [key for key in signature.parameters if key != "self"]
    assert doc.short_description.endswith(".")
    assert [one.arg_name for one in doc.params] == parameters
    assert all(one.type_name and one.description for one in doc.params)
    if signature.return_annotation not in (None, "None"):
        assert doc.returns and doc.returns.type_name and doc.returns.description
    assert any(one.snippet for one in doc.examples)


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_documents_its_fields_and_properties(name):
    owner, doc = CLASSES[name], parsed(CLASSES[name])
    described = {one.arg_name for one in doc.params if one.description}
    properties = {key: one for key, one in vars(owner).items() if isinstance(one, property)}
    described |= {key for key, one in properties.items() if one.__doc__}
    names = {*inspect.get_annotations(owner), *properties}
    assert {key for key in names if not key.startswith("_")} <= described | FOR_READERS
