package manifest

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Resource is one valid object of a manifest.
type Resource struct {
	// Written holds only the fields that its author set, and the namespace.
	Written *unstructured.Unstructured
	// Object is typed, with the defaults filled in.
	Object client.Object

	source document
}

// File returns the name of the file that declares the resource.
func (r Resource) File() string { return r.source.file }

// NewError returns an error that names the resource, and the file and line of field, such as spec.checks[0].run.
func (r Resource) NewError(field, reason string) error { return r.source.newError(field, reason) }

// Load returns the typed, defaulted and validated objects in paths: files, directories, or "-" for standard input.
func Load(paths ...string) ([]client.Object, error) {
	resources, err := Read(os.Stdin, paths...)
	var objects []client.Object
	for _, resource := range resources {
		objects = append(objects, resource.Object)
	}
	return objects, err
}

// Read is Load for callers that also need each object as written. On failure it returns no resources, and an error with
// one line per problem.
func Read(stdin io.Reader, paths ...string) ([]Resource, error) {
	return ReadWithNamespace(metav1.NamespaceDefault, stdin, paths...)
}

// ReadWithNamespace is Read, with the namespace for objects that name none.
func ReadWithNamespace(namespace string, stdin io.Reader, paths ...string) ([]Resource, error) {
	documents, readErr := readDocuments(stdin, paths)
	resources, buildErr := buildResources(namespace, documents)
	if err := errors.Join(readErr, buildErr); err != nil {
		return nil, err
	}
	if len(resources) == 0 && len(paths) > 0 {
		return nil, fmt.Errorf("no resources in %s", strings.Join(paths, ", "))
	}
	return resources, nil
}

// Parse returns the valid resources in texts, which maps file names to content, and an error with one line per problem.
func Parse(texts map[string]string) ([]Resource, error) {
	var documents []document
	var errs []error
	for _, file := range slices.Sorted(maps.Keys(texts)) {
		found, err := parseDocuments(file, strings.NewReader(texts[file]))
		documents, errs = append(documents, found...), append(errs, err)
	}
	resources, err := buildResources(metav1.NamespaceDefault, documents)
	return resources, errors.Join(append(errs, err)...)
}

// buildResources returns the resources of the valid documents, and the errors of the others.
func buildResources(namespace string, documents []document) ([]Resource, error) {
	var errs []error
	var resources []Resource
	declared := map[string]document{}
	for _, doc := range documents {
		resource, err := doc.buildResource(namespace)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		id := resource.Written.GetNamespace() + "/" + doc.formatTitle()
		if first, isDuplicate := declared[id]; isDuplicate {
			errs = append(errs, doc.newError("", "already declared at "+first.formatPosition("")))
		}
		declared[id] = doc
		resources = append(resources, resource)
	}
	return resources, errors.Join(errs...)
}

func readDocuments(stdin io.Reader, paths []string) ([]document, error) {
	var documents []document
	var errs []error
	for _, path := range paths {
		files, err := listManifestFiles(path)
		errs = append(errs, err)
		for _, file := range files {
			found, err := readFile(stdin, file)
			documents, errs = append(documents, found...), append(errs, err)
		}
	}
	return documents, errors.Join(errs...)
}

// listManifestFiles returns the manifests in path if it is a directory, and otherwise path itself. Like kubectl, it does not
// recurse.
func listManifestFiles(path string) ([]string, error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // opening the file reports the cause
	}
	entries, err := os.ReadDir(path)
	var files []string
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		if entry.IsDir() || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "kustomization.") {
			continue
		}
		if slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files, err
}

func readFile(stdin io.Reader, path string) ([]document, error) {
	if path == "-" {
		return parseDocuments("stdin", stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return parseDocuments(path, file)
}
