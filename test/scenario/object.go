package scenario

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purlin-dev/purlin/composer/resource"
)

// Unstructured returns a copy of an object that a client can send.
func Unstructured(o resource.Object) *unstructured.Unstructured {
	return As[unstructured.Unstructured](o)
}

// As returns an object as its Go type: As[appsv1.Deployment](o).
func As[T any](o resource.Object) *T {
	var typed T
	convert(o, &typed)
	return &typed
}

// Names returns the names of objects.
func Names(objects []resource.Object) []string {
	var names []string
	for _, o := range objects {
		names = append(names, o.Ref().Name)
	}
	return names
}

// plain returns an object with numbers as resource.Object expects them.
func plain(u *unstructured.Unstructured) resource.Object {
	var o resource.Object
	convert(u.Object, &o)
	return o
}

// convert panics on failure: its input came from JSON, so only a test that names the wrong type can fail it.
func convert(from, to any) {
	text, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(text, to)
	}
	if err != nil {
		panic(err)
	}
}

func listOf(kind schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}
