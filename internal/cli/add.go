package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/catalog"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/manifest"
)

// addOptions are the options of `ward add`.
type addOptions struct {
	preset, name, model string
	isWorkspaceOnly     bool
	output              outputFlag
}

func (o *addOptions) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.name, "name", "", "the Advisor's name (default: the preset's)")
	flags.StringVar(&o.model, "model", "", "the Model to use")
	flags.BoolVar(&o.isWorkspaceOnly, "here", false, "run it only in the current directory")
	o.output.addFlag(flags, formatYAML, formatJSON)
}

func newAddCommand(app *app) *cobra.Command {
	return bindOptions(app, &addOptions{}, &cobra.Command{
		Use:   "add PRESET",
		Short: "Add an advisor from a preset",
		Long: `Add an advisor from a preset, or enable the existing advisor of that name.
Without --model it uses the Council's default Model, or else that of the watched DSH or pi session.

Claude Code and Codex cannot make model calls for Ward. "ward init" sets up a default Model that serves every agent.`,
		Example: `  ward add security-auditor
  ward add technical-writer --here --model cheap
  ward add security-auditor -o yaml > advisor.yaml   # only print it; Ward need not be running`,
		Args:              requireArgs(1, 1),
		ValidArgsFunction: completePresets,
	})
}

func (o *addOptions) run(ctx context.Context, app *app, args []string) error {
	o.preset, o.name = args[0], cmp.Or(o.name, args[0])
	if _, err := catalog.FindPreset(o.preset); err != nil {
		return err
	}
	if len(validation.IsDNS1123Subdomain(o.name)) > 0 {
		return &ExitError{Code: exitUsage, Err: fmt.Errorf("%q cannot be a name: use a-z, 0-9 and hyphens, as in my-reviewer", o.name)}
	}
	workingDirectory, err := resolveDirectory(".")
	if err != nil {
		return err
	}
	if !o.output.isStructured() {
		return o.applyAdvisor(ctx, app, workingDirectory)
	}
	advisor := o.buildAdvisor()
	if o.isWorkspaceOnly {
		advisor.Spec.Workspaces = v1alpha1.Patterns{"=" + workingDirectory}
	}
	resource, err := manifest.BuildResource(advisor)
	if err != nil {
		return err
	}
	return app.printData(o.output.format, resource.StripNamespace())
}

func (o *addOptions) buildAdvisor() *v1alpha1.Advisor {
	advisor := &v1alpha1.Advisor{Spec: v1alpha1.AdvisorSpec{Preset: o.preset, Model: o.model}}
	advisor.Name = o.name
	return advisor
}

func (o *addOptions) applyAdvisor(ctx context.Context, app *app, workingDirectory string) error {
	api, err := app.newAPIClient()
	if err != nil {
		return err
	}
	api = client.NewNamespacedClient(api, getHomeNamespace())
	ward, err := home.Find()
	if err == nil && o.isWorkspaceOnly {
		err = checkDirectoryShared(ward, workingDirectory)
	}
	if err != nil {
		return err
	}
	if o.model != "" && isModelMissing(ctx, api, o.model) {
		return fmt.Errorf("there is no Model %q: --model names a Model resource, as `ward get models` lists them", o.model)
	}
	advisor := o.buildAdvisor()
	advisor.Namespace = getHomeNamespace()
	change, err := controllerutil.CreateOrPatch(ctx, api, advisor, func() error { return o.enableAdvisor(advisor) })
	if err != nil {
		return err
	}
	app.printf("advisor/%s %s\n", advisor.Name, change)
	var council v1alpha1.Council
	if api.Get(ctx, client.ObjectKey{Name: v1alpha1.CouncilName}, &council) == nil && !*council.Spec.Enabled {
		app.printf("The Council is disabled, so no advisor runs until its spec.enabled is true.\n")
	}
	if advisor.Spec.Model == "" && council.Spec.DefaultModel == "" && hasHookAgent(checkAgents()) {
		app.printf("It has no Model, so it cannot review Claude Code or Codex. Add it again with --model, or set up a default Model with `ward init`.\n")
	}
	if o.isWorkspaceOnly {
		return enableAdvisorInWorkspace(ctx, app, api, ward, workingDirectory, advisor.Name)
	}
	return nil
}

// enableAdvisor activates advisor. It preserves the other fields of an existing Advisor.
func (o *addOptions) enableAdvisor(advisor *v1alpha1.Advisor) error {
	isNew := advisor.UID == ""
	if cmp.Or(advisor.Spec.Preset, advisor.Name) != o.preset {
		return fmt.Errorf("another advisor is named %s: choose a name with --name", o.name)
	}
	advisor.Spec.Model = cmp.Or(o.model, advisor.Spec.Model)
	switch {
	case !o.isWorkspaceOnly:
		advisor.Spec.Activation, advisor.Spec.Suspend = v1alpha1.ActivationAuto, false
	case isNew:
		advisor.Spec.Activation = v1alpha1.ActivationManual
	case advisor.Spec.Suspend:
		return fmt.Errorf("%s is suspended everywhere: `ward add %s` resumes it", o.name, o.preset)
	}
	return nil
}

// enableAdvisorInWorkspace edits the Workspace of dir instead of the Advisor, which another tool may manage.
func enableAdvisorInWorkspace(ctx context.Context, app *app, api client.Client, ward home.Dir, dir, advisor string) error {
	hostName, err := ward.EnsureHostName()
	if err != nil {
		return err
	}
	var workspace v1alpha1.Workspace
	workspace.Namespace, workspace.Name = getHomeNamespace(), home.BuildWorkspaceName(hostName, dir)
	if _, err := controllerutil.CreateOrUpdate(ctx, api, &workspace, func() error {
		spec := &workspace.Spec
		spec.Host, spec.Path, spec.Enable = hostName, dir, mergeSorted(spec.Enable, advisor)
		spec.Disable = slices.DeleteFunc(spec.Disable, func(name string) bool { return name == advisor })
		return nil
	}); err != nil {
		return err
	}
	app.printf("It is enabled in %s.\n", sanitizeLine(dir))
	return nil
}
