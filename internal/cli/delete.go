package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/manifest"
)

// deleteOptions are the options of `ward delete`.
type deleteOptions struct {
	namespace string
	files     []string
}

func (o *deleteOptions) AddFlags(flags *pflag.FlagSet) {
	addNamespaceFlag(flags, &o.namespace)
	addFilesFlag(flags, &o.files)
}

func newDeleteCommand(app *app) *cobra.Command {
	options := &deleteOptions{}
	cmd := bindOptions(app, options, &cobra.Command{
		Use:        "delete (KIND NAME... | -f FILE)",
		SuggestFor: []string{"remove", "rm"},
		Short:      "Delete resources",
		Example: `  ward delete advisor security
  ward delete -f advisors.yaml`,
		ValidArgsFunction: app.completeKindAndNames,
	})
	cmd.MarkFlagsMutuallyExclusive("namespace", "filename")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		byName, byFile := len(splitReference(args)) >= 2 && len(options.files) == 0, len(args) == 0 && len(options.files) > 0
		if !byName && !byFile {
			return errors.New("give either a kind and a name, or -f")
		}
		return nil
	}
	return cmd
}

func (o *deleteOptions) run(ctx context.Context, app *app, args []string) error {
	objects, err := listObjectsToDelete(app, o.namespace, splitReference(args), o.files)
	if err != nil {
		return err
	}
	api, err := app.newAPIClient()
	if err != nil {
		return err
	}
	var errs []error
	for _, obj := range objects {
		name := formatReference(obj)
		if err := api.Delete(ctx, obj); err != nil {
			errs = append(errs, err)
			continue
		}
		app.printf("%s deleted\n", name)
	}
	return errors.Join(errs...)
}

func listObjectsToDelete(app *app, namespace string, args, files []string) ([]client.Object, error) {
	var objects []client.Object
	if len(files) > 0 {
		resources, err := manifest.ReadWithNamespace(namespace, app.In, files...)
		for _, resource := range resources {
			objects = append(objects, resource.Written)
		}
		return objects, err
	}
	kind, err := findKind(args[0])
	if err != nil {
		return nil, err
	}
	for _, name := range args[1:] {
		obj := &unstructured.Unstructured{}
		obj.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind.Kind))
		obj.SetNamespace(namespace)
		obj.SetName(name)
		objects = append(objects, obj)
	}
	return objects, nil
}
