package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/internal/manifest"
)

// kindNames are the singular, plural and short names of one kind.
type kindNames = apiextensionsv1.CustomResourceDefinitionNames

func listKinds() []kindNames {
	var kinds []kindNames
	for _, crd := range manifest.ListCRDs() {
		kinds = append(kinds, crd.Spec.Names)
	}
	return kinds
}

// findKind returns the kind that word names, ignoring case.
func findKind(word string) (kindNames, error) {
	var plurals []string
	for _, kind := range listKinds() {
		if slices.Contains(append(kind.ShortNames, kind.Singular, kind.Plural), strings.ToLower(word)) {
			return kind, nil
		}
		plurals = append(plurals, kind.Plural)
	}
	return kindNames{}, fmt.Errorf("unknown kind %q: use one of %s", word, strings.Join(plurals, ", "))
}

// splitReference converts the single argument KIND/NAME to the two arguments KIND and NAME.
func splitReference(args []string) []string {
	if len(args) == 1 {
		return strings.SplitN(args[0], "/", 2)
	}
	return args
}

func formatReference(obj client.Object) string {
	return strings.ToLower(obj.GetObjectKind().GroupVersionKind().Kind) + "/" + obj.GetName()
}

func addNamespaceFlag(flags *pflag.FlagSet, namespace *string) {
	flags.StringVarP(namespace, "namespace", "n", getHomeNamespace(), "the namespace")
}

func addFilesFlag(flags *pflag.FlagSet, files *[]string) {
	flags.StringArrayVarP(files, "filename", "f", nil, "a YAML or JSON `file`, a directory of them, or - for standard input; may be repeated")
}
