package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/internal/manifest"
)

// applyOwner is the field manager of `ward apply`. A field that is removed from the manifest returns to its default.
const applyOwner = client.FieldOwner("ward-apply")

// applyOptions are the options of `ward apply`.
type applyOptions struct {
	files  []string
	dryRun bool
	output outputFlag
}

func (o *applyOptions) AddFlags(flags *pflag.FlagSet) {
	addFilesFlag(flags, &o.files)
	flags.BoolVar(&o.dryRun, "dry-run", false, "check the manifests and write nothing")
	o.output.addFlag(flags, formatJSON, formatYAML)
}

func newApplyCommand(app *app) *cobra.Command {
	cmd := bindOptions(app, &applyOptions{}, &cobra.Command{
		Use:   "apply -f FILE",
		Short: "Create or update resources from manifests",
		Long:  "Create or update resources. All of them are checked before any is written.",
		Example: `  ward apply -f advisors.yaml
  ward apply -f team/ --dry-run           # only check; Ward need not be running
  ward apply -f team/ --dry-run -o yaml   # and show the defaults`,
		Args: cobra.NoArgs,
	})
	cobra.CheckErr(cmd.MarkFlagRequired("filename"))
	return cmd
}

func (o *applyOptions) run(ctx context.Context, app *app, _ []string) error {
	if o.output.isStructured() && !o.dryRun {
		return &ExitError{Code: exitUsage, Err: errors.New("-o needs --dry-run")}
	}
	resources, err := manifest.ReadWithNamespace(getHomeNamespace(), app.In, o.files...)
	if err != nil {
		return err
	}
	if o.dryRun {
		return printValidatedResources(app, resources, &o.output)
	}
	return applyResources(ctx, app, resources)
}

func printValidatedResources(app *app, resources []manifest.Resource, output *outputFlag) error {
	if output.isStructured() {
		var items []client.Object
		for _, resource := range resources {
			items = append(items, resource.Object)
		}
		return app.printData(output.format, buildList(items))
	}
	for _, resource := range resources {
		app.printf("%s is valid\n", formatReference(resource.Written))
	}
	return nil
}

func applyResources(ctx context.Context, app *app, resources []manifest.Resource) error {
	api, err := app.newAPIClient()
	if err != nil {
		return err
	}
	// A dry run on the server checks the validation rules that compare an object with the stored one.
	var validationErrors []error
	for _, resource := range resources {
		_, err := applyObject(ctx, client.NewDryRunClient(api), resource.Written)
		validationErrors = append(validationErrors, err)
	}
	if err := errors.Join(validationErrors...); err != nil {
		return err
	}

	for _, resource := range resources {
		before := resource.Written.DeepCopy()
		if err := api.Get(ctx, client.ObjectKeyFromObject(before), before); client.IgnoreNotFound(err) != nil {
			return err
		}
		after, err := applyObject(ctx, api, resource.Written)
		if err != nil {
			return err
		}
		app.printf("%s %s\n", formatReference(after), describeChange(app, before, after))
	}
	return nil
}

// applyObject applies written, overriding other field managers, and returns the resulting object.
func applyObject(ctx context.Context, api client.Client, written *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj := written.DeepCopy()
	if err := api.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj), applyOwner, client.ForceOwnership); err != nil {
		return nil, fmt.Errorf("%s: %w", formatReference(written), err)
	}
	return obj, nil
}

// describeChange ignores resourceVersion, which a controller's status update also changes.
func describeChange(app *app, before, after client.Object) string {
	switch {
	case before.GetUID() != after.GetUID():
		return app.colorize(green, "created")
	case before.GetGeneration() != after.GetGeneration(),
		!maps.Equal(before.GetLabels(), after.GetLabels()),
		!maps.Equal(before.GetAnnotations(), after.GetAnnotations()):
		return app.colorize(yellow, "configured")
	default:
		return "unchanged"
	}
}
