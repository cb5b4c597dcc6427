// Package importer turns the settings of the plugins dsh-omp-advisor and dsh-advisor, and oh-my-pi's WATCHDOG files, into Ward's resources.
package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/redact"
	"wardcouncil.io/ward/internal/textutil"
)

// Result has the imported resources, and notes on what was skipped or changed. Neither contains a secret.
type Result struct {
	Resources []manifest.Resource
	Notes     []string
}

type importer struct {
	Result
	masker           *redact.Masker
	getWorkspaceName WorkspaceNamer
	// labels maps a kind and a resource name to the label that the name was derived from.
	labels map[[2]string]string
}

// WorkspaceNamer returns the name of the Workspace of dir, or an error if that directory's lessons must be skipped.
type WorkspaceNamer func(dir string) (string, error)

// Import reads DSH's settings.yaml, cordis.patch.yml and pending-memory.json files, and WATCHDOG files.
func Import(getWorkspaceName WorkspaceNamer, paths ...string) (Result, error) {
	im := &importer{masker: redact.New(), getWorkspaceName: getWorkspaceName, labels: map[[2]string]string{}}
	watchdog := watchdogImporter{importer: im}
	for _, path := range paths {
		read := im.readFile
		if isWatchdogFile(path) {
			read = watchdog.readFile
		}
		if err := read(path); err != nil {
			return Result{}, errors.New(im.masker.MaskText(fmt.Sprintf("%s: %v", path, err)))
		}
	}
	watchdog.addResources()
	return im.Result, nil
}

func (im *importer) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer func() { _ = file.Close() }()
	text := transform.NewReader(file, textutil.NewDecoder())
	isJSON := strings.EqualFold(filepath.Ext(path), ".json")
	var decoder interface{ Decode(any) error } = yaml.NewDecoder(text)
	if isJSON {
		decoder = json.NewDecoder(text)
	}
	for {
		var document any
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return sanitizeDecodeError(err)
		}
		switch document := document.(type) {
		case nil:
		case map[string]any:
			im.importSettings(im.newSection(path+": ", document))
		case []any:
			if isJSON {
				return im.importPendingLessons(path, im.newSections(path+": ", document))
			}
			im.importPatch(im.newSections(path+": ", document))
		default:
			return errors.New("expected DSH settings, a list of plugin entries or a list of lessons")
		}
	}
}

// sanitizeDecodeError keeps errors that give a line number. It replaces other YAML errors, which quote a value that may be a password.
func sanitizeDecodeError(err error) error {
	var repeatedKey *yaml.TypeError
	if text := err.Error(); strings.HasPrefix(text, "yaml: ") && !strings.HasPrefix(text, "yaml: line ") && !errors.As(err, &repeatedKey) {
		return errors.New("invalid YAML or UTF-8: quote any value that starts with *, ! or {")
	}
	return err
}

func (im *importer) addNote(format string, args ...any) {
	im.Notes = append(im.Notes, im.masker.MaskText(fmt.Sprintf(format, args...)))
}

func (im *importer) hasResource(kind, name string) bool {
	return slices.ContainsFunc(im.Resources, func(r manifest.Resource) bool { return r.Written.GetKind() == kind && r.Written.GetName() == name })
}

// addResource adds a resource, unless it is invalid or a duplicate. It reports whether it was added.
func (im *importer) addResource(from section, kind, name string, spec map[string]any) bool {
	if im.hasResource(kind, name) {
		im.addNote("%s: skipped: an earlier entry already created the %s %s", from, kind, name)
		return false
	}
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
	object.SetName(name)
	resource, err := manifest.BuildResource(object)
	if err != nil {
		im.addNote("%s: skipped: %v", from, err)
		return false
	}
	im.Resources = append(im.Resources, resource)
	return true
}

// ensureModel returns the name of the Model for a DSH route and model id, and creates it if necessary.
func (im *importer) ensureModel(from section, route, id string) string {
	name := im.assignName("Model", route+" "+id)
	if !im.hasResource("Model", name) {
		spec := map[string]any{"provider": v1alpha1.ProviderAgent, "model": id}
		if route != "" {
			spec["route"] = route
		}
		im.addResource(from, "Model", name, spec)
	}
	return name
}
