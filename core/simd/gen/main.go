// Gen compiles the kernels of the named packages to vector assembly.
// Package simd describes the subset of Go that it accepts.
package main

import (
	"errors"
	"go/ast"
	"go/types"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

const directive = "//simd:kernel"

func main() {
	log.SetFlags(0)
	files, err := generate(os.Args[1:]...)
	for path, text := range files {
		err = errors.Join(err, os.WriteFile(path, text, 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// function is a declaration with the package that gives its expressions their types.
type function struct {
	*ast.FuncDecl
	pkg *packages.Package
}

// load returns the kernels of each package that matches patterns and has any, and every function that they can reach.
func load(patterns ...string) (byPackage [][]function, functions map[types.Object]function, err error) {
	// Type errors are expected: until it is generated, the function that callers use is missing.
	roots, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax | packages.NeedModule}, patterns...)
	if err != nil {
		return nil, nil, err
	}
	functions = map[types.Object]function{}
	for pkg := range packages.Postorder(roots) {
		for _, f := range declared(pkg) {
			functions[pkg.TypesInfo.Defs[f.Name]] = f
		}
	}
	for _, pkg := range roots {
		if kernels := slices.DeleteFunc(declared(pkg), func(f function) bool { return !f.isKernel() }); len(kernels) > 0 {
			byPackage = append(byPackage, kernels)
		}
	}
	return byPackage, functions, nil
}

// generate returns the files to write, by path, for the packages that match patterns.
func generate(patterns ...string) (files map[string][]byte, err error) {
	byPackage, functions, err := load(patterns...)
	if err != nil {
		return nil, err
	}
	files = map[string][]byte{}
	for _, kernels := range byPackage {
		for _, arch := range architectures {
			source, assembly, err := arch.files(kernels, functions)
			if err != nil {
				return nil, err
			}
			stem := filepath.Join(kernels[0].pkg.Dir, "simd_"+arch.name)
			files[stem+".go"] = source
			if assembly != nil {
				files[stem+".s"] = assembly
			}
		}
	}
	return files, nil
}

func declared(pkg *packages.Package) (functions []function) {
	for _, file := range pkg.Syntax {
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok {
				functions = append(functions, function{f, pkg})
			}
		}
	}
	return functions
}

func (f function) isKernel() bool {
	return f.Doc != nil && slices.ContainsFunc(f.Doc.List, func(c *ast.Comment) bool { return c.Text == directive })
}

// stem is the name that callers use.
func (f function) stem() string { return strings.TrimSuffix(f.Name.Name, "Kernel") }

func (f function) signature() *types.Signature {
	return f.pkg.TypesInfo.Defs[f.Name].(*types.Func).Signature()
}
