package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/internal/adapter"
	"wardcouncil.io/ward/internal/cli/importer"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/transcript"
)

// importOwner differs from applyOwner, since a shared field manager would delete the fields that an import omits.
const importOwner = "ward-import"

// importOptions are the options of `ward import`.
type importOptions struct {
	shouldApply bool
}

func (o *importOptions) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.shouldApply, "apply", false, "apply the manifests instead of printing them; what was imported or set before is kept")
}

func newImportCommand(app *app) *cobra.Command {
	return bindOptions(app, &importOptions{}, &cobra.Command{
		Use:   "import [FILE...]",
		Short: "Move from dsh-omp-advisor, dsh-advisor or oh-my-pi's WATCHDOG files",
		Long: `Print manifests for the plugins' settings, and name on standard error all that cannot be carried over.

It reads DSH's settings.yaml, its cordis.patch.yml files, .dsh-omp-advisor/pending-memory.json in the current
directory, and the WATCHDOG.yml and WATCHDOG.md files that apply there, or else the files given. It changes none of them.`,
		Example: `  ward import > ward.yaml
  ward import --apply
  ward import WATCHDOG.yml WATCHDOG.md > .ward/watchdog.yaml
  ward import ~/src/*/.dsh-omp-advisor/pending-memory.json --apply`,
	})
}

func (o *importOptions) run(ctx context.Context, app *app, files []string) error {
	if o.shouldApply {
		if _, err := app.loadRESTConfig(); err != nil {
			return err
		}
	}
	result, err := importFiles(files, o.shouldApply)
	for _, note := range result.Notes {
		_, _ = fmt.Fprintln(app.Err, "ward:", sanitizeLine(note))
	}
	if err != nil {
		return err
	}
	if o.shouldApply {
		return applyImport(ctx, app, result.Resources)
	}
	for _, resource := range result.Resources {
		app.printf("---\n")
		if err := app.printData(formatYAML, resource.StripNamespace()); err != nil {
			return err
		}
	}
	return nil
}

// applyImport overwrites nothing, so that a second import undoes no edit and no decision on a Lesson.
func applyImport(ctx context.Context, app *app, resources []manifest.Resource) error {
	api, err := app.newAPIClient()
	if err != nil {
		return err
	}
	namespace := getHomeNamespace()
	for _, resource := range resources {
		obj := resource.Written.DeepCopy()
		obj.SetNamespace(namespace)
		before := obj.DeepCopy()
		err := api.Get(ctx, client.ObjectKeyFromObject(obj), before)
		if slices.ContainsFunc(before.GetManagedFields(), func(m metav1.ManagedFieldsEntry) bool { return m.Manager == importOwner }) {
			app.printf("%s kept: it was imported before\n", formatReference(obj))
			continue
		}
		if client.IgnoreNotFound(err) == nil {
			err = api.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj), client.FieldOwner(importOwner))
		}
		switch {
		case apierrors.IsConflict(err):
			app.printf("%s kept: it has other values already; to overwrite them, give `ward apply` its manifest\n", formatReference(obj))
		case err != nil:
			return fmt.Errorf("%s: %w", formatReference(obj), err)
		default:
			app.printf("%s %s\n", formatReference(obj), describeChange(app, before, obj))
		}
	}
	return nil
}

func importFiles(files []string, shouldApply bool) (result importer.Result, err error) {
	if len(files) == 0 {
		if files, err = listPluginFiles(); err != nil {
			return result, err
		}
	}
	dir, err := home.Find()
	if err != nil {
		return result, err
	}
	getWorkspaceName := func(directory string) (string, error) {
		err := dir.Create()
		if err == nil && shouldApply {
			err = checkDirectoryShared(dir, directory)
		}
		if err != nil {
			return "", err
		}
		hostName, err := dir.EnsureHostName()
		return home.BuildWorkspaceName(hostName, directory), err
	}
	if result, err = importer.Import(getWorkspaceName, files...); err == nil && len(result.Resources) == 0 {
		err = errors.New("found nothing of dsh-omp-advisor, dsh-advisor or oh-my-pi to import in " + strings.Join(files, ", "))
	}
	return result, err
}

func listPluginFiles() ([]string, error) {
	dsh, err := adapter.Get(transcript.DSH).GetDirectory()
	if err != nil {
		return nil, err
	}
	files := []string{filepath.Join(dsh, "settings.yaml"), filepath.Join(dsh, "cordis.patch.yml"), ".dsh-omp-advisor/pending-memory.json"}
	profiles, _ := os.ReadDir(filepath.Join(dsh, "profiles")) // there may be none
	for _, profile := range profiles {
		files = append(files, filepath.Join(dsh, "profiles", profile.Name(), "cordis.patch.yml"))
	}
	files = slices.DeleteFunc(files, func(file string) bool { _, err := os.Stat(file); return err != nil })
	if files = append(files, importer.FindWatchdogFiles(".")...); len(files) == 0 {
		return nil, fmt.Errorf("%s has no settings, and there is no WATCHDOG file here: set DSH_HOME, or name the files", dsh)
	}
	return files, nil
}
