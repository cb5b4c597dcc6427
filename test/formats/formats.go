// Package formats tests that later releases can read Ward's stored formats. Its testdata has a sample of
// each format as a release wrote it. Never change a sample: add a new one for a new format.
package formats

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var addFields = flag.Bool("add-fields", false, "add new stored fields to their lists")

// AssertFields compares the JSON fields of values with the file list, which also covers fields that no sample uses.
func AssertFields(t *testing.T, list string, values ...any) {
	t.Helper()
	var present []string
	for _, value := range values {
		present = append(present, listFields("", reflect.TypeOf(value))...)
	}
	checkList(t, list, present)
}

// checkList fails if the file at list and present differ. With -add-fields it adds to the file what only present has.
func checkList(t *testing.T, list string, present []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Clean(list))
	require.NoError(t, err)
	listed := strings.Fields(string(text))
	assert.Empty(t, subtractList(listed, present), "users' files have these fields: they may not be renamed, retyped or dropped")
	if !*addFields {
		assert.Empty(t, subtractList(present, listed), "new stored fields: list them by running this package's tests with -add-fields")
		return
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(listed, present))))
	require.NoError(t, os.WriteFile(list, []byte(strings.Join(all, "\n")+"\n"), 0o600)) //nolint:gosec // the test's own file
}

func subtractList(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(others, item) })
}

// listFields returns each leaf as path:type. A type of another module is a leaf, and so is a nested kind.
func listFields(path string, typ reflect.Type) (fields []string) {
	switch typ.Kind() {
	case reflect.Pointer:
		return listFields(path, typ.Elem())
	case reflect.Slice, reflect.Array:
		return listFields(path+"[]", typ.Elem())
	case reflect.Map:
		return listFields(path+"{}", typ.Elem())
	case reflect.Struct:
	default:
		return []string{path + ":" + typ.Kind().String()}
	}
	_, isKind := typ.FieldByName("TypeMeta")
	if isKind && path == "" {
		path = typ.Name()
	} else if isKind || !strings.HasPrefix(typ.PkgPath(), "wardcouncil.io/") {
		return []string{path + ":" + typ.Name()}
	}
	for field := range typ.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			fields = append(fields, listFields(path, field.Type)...)
		case name == "" && field.IsExported():
			fields = append(fields, listFields(path+"."+field.Name, field.Type)...)
		case name != "" && name != "-":
			fields = append(fields, listFields(path+"."+name, field.Type)...)
		}
	}
	return fields
}

// DecodeStrict decodes sample, and fails the test on an unknown field.
func DecodeStrict(t *testing.T, sample []byte, into any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(sample))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(into))
}
