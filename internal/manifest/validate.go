package manifest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
)

// buildResource prunes, defaults and validates the document, as the server does on create.
func (d document) buildResource(namespace string) (Resource, error) {
	fields, ok := d.value.(map[string]any)
	if !ok {
		return Resource{}, d.newError("", "not a resource: expected apiVersion, kind, metadata and spec")
	}
	written := &unstructured.Unstructured{Object: fields}
	if written.GetAPIVersion() != v1alpha1.GroupVersion.String() {
		return Resource{}, d.newError("apiVersion", "must be "+v1alpha1.GroupVersion.String())
	}
	def, err := findDefinition(written.GroupVersionKind())
	if err != nil {
		return Resource{}, fmt.Errorf("%s: %w", d.formatPosition("kind"), err)
	}
	dropServerFields(fields)
	_, _, unknown, err := objectmeta.GetObjectMetaWithOptions(fields, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return Resource{}, d.newError("metadata", err.Error())
	}
	unknown = append(unknown, pruning.PruneWithOptions(fields, def.schema, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	defaulting.PruneNonNullableNullsWithoutDefaults(fields, def.schema)
	if written.GetNamespace() == "" {
		written.SetNamespace(namespace)
	}

	defaulted := written.DeepCopy()
	defaulting.Default(defaulted.Object, def.schema)
	var errs []error
	for _, path := range unknown {
		errs = append(errs, d.newError(path, "unknown field"))
	}
	errs = append(errs, d.convertFieldErrors(def.schema, def.getStrategy().Validate(context.Background(), defaulted))...)
	if len(errs) > 0 {
		return Resource{}, errors.Join(errs...)
	}

	typed := must(Scheme.New(written.GroupVersionKind())).(client.Object)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(defaulted.Object, typed); err != nil {
		return Resource{}, d.newError("", err.Error())
	}
	return Resource{Written: written, Object: typed, source: d}, nil
}

// dropServerFields lets the output of `get -o yaml` be applied again, here or on another machine.
func dropServerFields(fields map[string]any) {
	delete(fields, "status")
	for _, name := range []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"} {
		unstructured.RemoveNestedField(fields, "metadata", name)
	}
}

// convertFieldErrors formats the server's validation errors, and omits those caused by another error.
func (d document) convertFieldErrors(schema *structural.Structural, fieldErrors field.ErrorList) []error {
	var errs []error
	invalidFields := map[string]bool{}
	for _, err := range fieldErrors {
		skippedRules := strings.HasPrefix(err.Detail, "some validation rules were not checked")
		failedRule := invalidFields[err.Field] && strings.Contains(err.Detail, "evaluating rule")
		if !skippedRules && !failedRule {
			errs = append(errs, d.newError(strings.TrimPrefix(err.Field, "<nil>"), describeFieldError(err, findPattern(schema, err.Field))))
		}
		invalidFields[err.Field] = true
	}
	return errs
}

// describeFieldError formats err without the invalid value, which may be an API key pasted into the wrong field.
// pattern is the field's regular expression, or "".
func describeFieldError(err *field.Error, pattern string) string {
	switch {
	case err.Type != field.ErrorTypeInvalid && err.Type != field.ErrorTypeTypeInvalid:
		return err.ErrorBody()
	case strings.Contains(err.Detail, "(ms|s|m|h)"), err.Type == field.ErrorTypeTypeInvalid && strings.Contains(pattern, "(ms|s|m|h)"):
		return "must be a duration in ms, s, m or h, such as 90s or 336h"
	default:
		return strings.TrimPrefix(err.Detail, err.Field+" in body ")
	}
}

// findPattern returns the regular expression of the field at a path such as spec.checks[0].timeout, or "".
func findPattern(schema *structural.Structural, path string) string {
	for segment := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		if schema.Items != nil {
			schema = schema.Items
		} else {
			schema = new(schema.Properties[segment])
		}
	}
	if schema.ValueValidation == nil {
		return ""
	}
	return schema.ValueValidation.Pattern
}

// newError returns an error such as "team.yaml:7: Advisor security: spec.maxTurns: should be less than or equal to 10".
func (d document) newError(path, reason string) error {
	message := d.formatPosition(path)
	for _, part := range []string{d.formatTitle(), path, reason} {
		if part != "" {
			message += ": " + part
		}
	}
	return errors.New(message)
}

func (d document) formatTitle() string {
	fields, _ := d.value.(map[string]any)
	object := unstructured.Unstructured{Object: fields}
	return strings.TrimSpace(object.GetKind() + " " + object.GetName())
}
