// Command gen writes the kernels' layout.h to the path that it is given.
package main

import (
	"log"
	"os"

	"gswam/cuda/internal/abi"
)

func main() {
	if err := os.WriteFile(os.Args[1], abi.Header(), 0o644); err != nil {
		log.Fatal(err)
	}
}
