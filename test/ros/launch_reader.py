"""Turns a launch file into the commands that `ros2 launch` would run, since the test distribution lacks it.

It knows only what gswam's files use, and refuses anything else.
"""

import pathlib
import re
import shlex
import tempfile
from xml.etree import ElementTree

import yaml
from ament_index_python import get_package_prefix, get_package_share_directory

ATTRIBUTES = {
    "arg": {"name", "default", "description"},
    "group": {"if"},
    "include": {"file"},
    "executable": {"cmd", "output", "on_exit"},
    "node": {"if", "pkg", "exec", "args", "namespace", "output", "on_exit"},
}


class Launch:
    def __init__(self, name, folder, **arguments):
        self.folder, self.commands, self.required = folder, [], []
        self.visit(ElementTree.parse(f"{get_package_share_directory('gswam')}/launch/{name}").getroot(), arguments)

    def visit(self, parent, scope):
        def expand(text):
            substitutions = {"var": scope.__getitem__, "find-pkg-share": get_package_share_directory}
            return re.sub(r"\$\((\S+) (\S+?)\)", lambda found: substitutions[found[1]](found[2]), text)

        for element in parent:
            assert element.attrib.keys() <= ATTRIBUTES[element.tag], element.attrib
            if not {"true": True, "false": False}[expand(element.get("if", "true"))]:
                continue
            match element.tag:
                case "arg" if element.get("name") not in scope:
                    scope[element.get("name")] = expand(element.attrib["default"])
                case "group":
                    self.visit(element, dict(scope))
                case "include":
                    scope.update({argument.get("name"): expand(argument.attrib["value"]) for argument in element})
                    self.visit(ElementTree.parse(expand(element.get("file"))).getroot(), scope)
                case "executable":
                    self.commands.append(shlex.split(expand(element.get("cmd"))))
                case "node":
                    self.commands.append(self.node_command(element, expand))
            if element.get("on_exit") == "shutdown":
                self.required.append(self.commands[-1])

    def node_command(self, node, expand):
        package = node.get("pkg")
        command = [f"{get_package_prefix(package)}/lib/{package}/{node.get('exec')}"]
        command += [*shlex.split(expand(node.get("args", ""))), "--ros-args"]
        if namespace := expand(node.get("namespace", "")):
            command += ["-r", f"__ns:=/{namespace.lstrip('/')}"]
        for child in node:
            given = {key: expand(value) for key, value in child.attrib.items()}
            match child.tag, given:
                case "param", {"from": path, "allow_substs": "true"}:
                    with tempfile.NamedTemporaryFile("w", dir=self.folder, delete=False) as file:
                        file.write(expand(pathlib.Path(path).read_text()))
                    command += ["--params-file", file.name]
                case "param", {"from": path}:
                    command += ["--params-file", path]
                case "param", {"name": name, "value": value}:
                    with tempfile.NamedTemporaryFile("w", dir=self.folder, delete=False) as file:
                        yaml.dump({"/**": {"ros__parameters": {name: yaml.safe_load(value)}}}, file)
                    command += ["--params-file", file.name]
                case "remap", {"from": old, "to": new}:
                    command += ["-r", f"{old}:={new}"]
                case _:
                    raise AssertionError(f"unknown in a node: {child.tag} {given}")
        return command
