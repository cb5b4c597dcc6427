package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	yaml "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"wardcouncil.io/ward/internal/textutil"
)

// maxFileBytes bounds one file of manifests.
const maxFileBytes = 16 << 20

// document is one value in a file, and its position.
type document struct {
	file   string
	number int
	value  any
	// node gives line numbers. It is nil for JSON that is not also YAML.
	node *yaml.Node
}

// parseDocuments decodes values with kubectl's decoder, so both interpret a file identically, and takes line numbers from a YAML
// tree.
func parseDocuments(file string, r io.Reader) ([]document, error) {
	decoder := transform.Chain(textutil.NewDecoder(), encoding.UTF8Validator)
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, decoder), maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s: a manifest may have at most %d MiB: split it into several files", file, maxFileBytes>>20)
	}
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", file, bytes.Count(text, []byte("\n"))+1, err)
	}
	nodes, treeErr := parseTrees(text)
	values, err := parseValues(text)
	switch {
	case treeErr != nil && err != nil && strings.Contains(treeErr.Error(), "cannot start any token"):
		return nil, fmt.Errorf("%s: %w: indent with spaces, not tabs, and quote text that starts with @ or `", file, treeErr)
	case treeErr != nil && textutil.ContainsAny(treeErr.Error(), "expected alphabetic or numeric character", "unknown anchor"):
		return nil, fmt.Errorf(`%s: %w: quote a value that starts with * or &, as in ["*.js"]`, file, treeErr)
	case treeErr != nil && (err != nil || nodes != nil || !utilyaml.IsJSONBuffer(text)):
		return nil, fmt.Errorf("%s: %w", file, treeErr)
	case err != nil:
		return nil, fmt.Errorf("%s: document %d: %w", file, len(values)+1, err)
	case treeErr == nil && len(nodes) != len(values):
		return nil, fmt.Errorf("%s: separate documents with a line of ---, and end lines with LF or CRLF", file)
	}

	var documents []document
	for i, value := range values {
		doc := document{file: file, number: i + 1, value: value}
		if treeErr == nil {
			doc.node = nodes[i]
		}
		documents = append(documents, doc.expandList()...)
	}
	return documents, nil
}

// parseTrees returns the non-empty documents. After a syntax error it returns no nodes; after a duplicate key or a tag it returns
// all.
func parseTrees(text []byte) ([]*yaml.Node, error) {
	var nodes []*yaml.Node
	var nodeErrors []error
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return nodes, errors.Join(nodeErrors...)
		} else if err != nil {
			return nil, err
		}
		if root := node.Content[0]; root.ShortTag() != "!!null" {
			nodes = append(nodes, root)
			nodeErrors = append(nodeErrors, root.Decode(new(any)), findCustomTag(root))
		}
	}
}

// findCustomTag returns an error for an unquoted value such as !*.md, which YAML reads as a tag and the decoder drops.
func findCustomTag(node *yaml.Node) error {
	if tag := node.ShortTag(); strings.HasPrefix(tag, "!") && !strings.HasPrefix(tag, "!!") {
		return fmt.Errorf(`line %d: quote a value that starts with !, as in ["!*.md"]`, node.Line)
	}
	for _, child := range node.Content {
		if err := findCustomTag(child); err != nil {
			return err
		}
	}
	return nil
}

func parseValues(text []byte) ([]any, error) {
	var values []any
	for decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), len(text)); ; {
		var raw runtime.RawExtension
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return values, err
		}
		if raw.Raw == nil {
			continue
		}
		var value any
		if err := utiljson.Unmarshal(raw.Raw, &value); err != nil {
			return values, err
		}
		values = append(values, value)
	}
}

// expandList returns the members of a list, such as `ward get -o yaml` prints, or else the document itself.
func (d document) expandList() []document {
	fields, _ := d.value.(map[string]any)
	kind, _ := fields["kind"].(string)
	members, ok := fields["items"].([]any)
	if !ok || !strings.HasSuffix(kind, "List") {
		return []document{d}
	}
	var documents []document
	for i, member := range members {
		node, _ := findNode(d.node, fmt.Sprintf("items[%d]", i))
		documents = append(documents, document{file: d.file, number: d.number, value: member, node: node})
	}
	return documents
}

// formatPosition returns the file and line of field, or of its nearest ancestor in the document.
func (d document) formatPosition(field string) string {
	if d.node == nil {
		return fmt.Sprintf("%s: document %d", d.file, d.number)
	}
	_, line := findNode(d.node, field)
	return fmt.Sprintf("%s:%d", d.file, line)
}

// findNode returns the deepest existing node on a path such as spec.workspaces[1], and its line.
func findNode(node *yaml.Node, path string) (*yaml.Node, int) {
	if node == nil {
		return nil, 0
	}
	line := node.Line
	for _, segment := range strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		label, value := findChild(node, segment)
		if value == nil {
			break
		}
		node, line = value, label.Line
	}
	return node, line
}

func findChild(node *yaml.Node, segment string) (label, value *yaml.Node) {
	for i, entry := range node.Content {
		if node.Kind == yaml.SequenceNode && strconv.Itoa(i) == segment {
			return entry, entry
		}
		if node.Kind == yaml.MappingNode && i%2 == 0 && entry.Value == segment {
			return entry, node.Content[i+1]
		}
	}
	return nil, nil
}
