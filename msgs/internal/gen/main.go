// Gen writes the Go types for the .msg and .srv files under the current folder.
package main

import (
	"io/fs"
	"log"
	"os"
)

const generatedSuffix = ".gen.go"

func main() {
	files, err := generate(os.DirFS("."))
	if err != nil {
		log.Fatal(err)
	}
	for name, source := range files {
		if err := os.WriteFile(name, source, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func generate(root fs.FS) (map[string][]byte, error) {
	all, err := parseAll(root)
	if err != nil {
		return nil, err
	}
	return emit(all)
}
