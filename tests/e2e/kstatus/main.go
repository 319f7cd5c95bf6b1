// Command kstatus prints what Flux's status library makes of the resource on standard input.
package main

import (
	"fmt"
	"io"
	"log"
	"os"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

func main() {
	text, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	var resource unstructured.Unstructured
	if err := resource.UnmarshalJSON(text); err != nil {
		log.Fatal(err)
	}
	result, err := status.Compute(&resource)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Status)
}
