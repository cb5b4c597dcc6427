package policy

import (
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"wardcouncil.io/ward/api/v1alpha1"
)

// Validate returns the errors in spec that the schema cannot detect, or nil. newError formats each one.
func Validate(spec *v1alpha1.PolicySpec, newError func(field, reason string) error) error {
	var errs []error
	validateEach := func(field string, patterns []string, validate func(string) error) {
		for index, pattern := range patterns {
			if err := validate(pattern); err != nil {
				errs = append(errs, newError(fmt.Sprintf("%s[%d]", field, index), err.Error()))
			}
		}
	}
	for index, check := range spec.Checks {
		validateEach(fmt.Sprintf("spec.checks[%d].paths", index), check.Paths, validatePathPattern)
	}
	validateEach("spec.protectedPaths", spec.ProtectedPaths, validatePathPattern)
	validateEach("spec.rules.allowedCommands", spec.Rules.AllowedCommands, func(pattern string) error {
		_, err := parseCommandPattern(pattern)
		return err
	})
	if _, err := metav1.LabelSelectorAsSelector(spec.WorkspaceSelector); err != nil {
		errs = append(errs, newError("spec.workspaceSelector", err.Error()))
	}
	return errors.Join(errs...)
}
