package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/daemon/cluster"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/memory"
)

func newLessonsCommand(app *app) *cobra.Command {
	cmd := newListLessonsCommand(app, "lessons")
	cmd.Short = "List, search and decide the lessons that advisors remember"
	cmd.Example = `  ward lessons
  ward lessons approve lesson-3fa85f6457
  ward lessons search migration rollback`
	cmd.AddCommand(
		newListLessonsCommand(app, "list"),
		newSearchLessonsCommand(app),
		newDecideCommand(app, "approve", v1alpha1.DecisionApproved, "Store lessons in their engines"),
		newDecideCommand(app, "discard", v1alpha1.DecisionDiscarded, "Reject proposed lessons, so that they are not proposed again"),
		newDecideCommand(app, "forget", v1alpha1.DecisionForgotten, "Delete lessons from their engines"),
	)
	return cmd
}

func listLessons(ctx context.Context, app *app, namespace string) (client.Client, []v1alpha1.Lesson, error) {
	api, err := app.newAPIClient()
	if err != nil {
		return nil, nil, err
	}
	var list v1alpha1.LessonList
	err = api.List(ctx, &list, client.InNamespace(namespace))
	slices.SortStableFunc(list.Items, func(a, b v1alpha1.Lesson) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return api, list.Items, err
}

// listLessonsOptions are the options of `ward lessons list`.
type listLessonsOptions struct {
	namespace string
	output    outputFlag
	pending   bool
}

func (o *listLessonsOptions) AddFlags(flags *pflag.FlagSet) {
	addNamespaceFlag(flags, &o.namespace)
	o.output.addFlag(flags, formatJSON, formatYAML)
	flags.BoolVar(&o.pending, "pending", false, "list only those that wait for a decision")
}

func newListLessonsCommand(app *app, use string) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: "List the Lessons, with each one's whole text", Args: cobra.NoArgs}
	cmd.Example = "  ward lessons list --pending"
	return bindOptions(app, &listLessonsOptions{}, cmd)
}

func (o *listLessonsOptions) run(ctx context.Context, app *app, _ []string) error {
	_, lessons, err := listLessons(ctx, app, o.namespace)
	if err != nil {
		return err
	}
	lessons = slices.DeleteFunc(lessons, func(l v1alpha1.Lesson) bool { return o.pending && l.Spec.Decision != v1alpha1.DecisionPending })
	if o.output.isStructured() {
		return app.printData(o.output.format, lessons)
	}
	if len(lessons) == 0 {
		app.printf("No lessons. `ward lessons search` shows what this directory's files contain.\n")
	}
	for _, lesson := range lessons {
		printLesson(app, lesson)
	}
	return nil
}

func printLesson(app *app, lesson v1alpha1.Lesson) {
	spec := lesson.Spec
	heading := fmt.Sprintf("%s  %s  in %s", lesson.Name, spec.Decision, strings.TrimSpace(spec.Scope.Workspace+" "+spec.Scope.Remote))
	if spec.Advisor != "" {
		heading += "  by " + spec.Advisor
	}
	app.printf("%s\n  %s\n", sanitizeLine(heading), sanitizeLine(spec.Text))
	if ready := meta.FindStatusCondition(lesson.Status.Conditions, v1alpha1.ConditionReady); ready != nil && ready.ObservedGeneration == lesson.Generation {
		app.printf("  (%s)\n", sanitizeLine(ready.Message))
	}
}

// searchLessonsOptions are the options of `ward lessons search`.
type searchLessonsOptions struct {
	output    outputFlag
	directory string
	limit     int
}

func (o *searchLessonsOptions) AddFlags(flags *pflag.FlagSet) {
	o.output.addFlag(flags, formatJSON, formatYAML)
	flags.StringVarP(&o.directory, "directory", "C", ".", "the workspace's `directory`")
	flags.IntVar(&o.limit, "limit", 20, "the maximum number of lessons from each engine")
}

func newSearchLessonsCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{Use: "search [WORD...]", Short: "Search a workspace's memory engines; with no word, list the newest in markdown"}
	cmd.Example = "  ward lessons search migration rollback"
	return bindOptions(app, &searchLessonsOptions{}, cmd)
}

func (o *searchLessonsOptions) run(ctx context.Context, app *app, words []string) error {
	lessons, err := searchLessons(ctx, app, o.directory, strings.Join(words, " "), o.limit)
	if err != nil {
		return err
	}
	if o.output.isStructured() {
		return app.printData(o.output.format, lessons)
	}
	if len(lessons) == 0 {
		app.printf("No lesson found.\n")
		return nil
	}
	rows := [][]string{{"ENGINE", "ID", "TEXT"}}
	for _, lesson := range lessons {
		rows = append(rows, []string{lesson.Engine, lesson.ID, sanitizeLine(lesson.Text)})
	}
	return app.printTable(rows)
}

func searchLessons(ctx context.Context, app *app, dir, query string, limit int) (lessons []memory.Lesson, err error) {
	wardHome, err := app.findRunningHome()
	if err != nil {
		return nil, err
	}
	hostName, nameErr := wardHome.EnsureHostName()
	dir, err = resolveDirectory(dir)
	if err := errors.Join(nameErr, err); err != nil {
		return nil, err
	}
	gitState, _ := host.GitState(dir) // the Workspace status reports the error
	workspace := &v1alpha1.Workspace{Status: v1alpha1.WorkspaceStatus{Git: gitState}}
	workspace.Name = home.BuildWorkspaceName(hostName, dir)
	parameters := url.Values{"q": {query}, "limit": {strconv.Itoa(limit)}}
	route := hostapi.RouteWorkspaces + "/" + workspace.Name + "/lessons?" + parameters.Encode()
	if err = hostapi.NewClient(wardHome).Call(ctx, route, nil, &lessons); err != nil || query == "" {
		return lessons, err
	}
	// The host's files can be searched while the API is unavailable.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	isInCluster, _ := isClusterHost(wardHome) // the API client reports an unreadable kubeconfig
	warnOfUnsearchedEngines(ctx, app, isInCluster)
	if !isInCluster {
		return lessons, nil
	}
	_, objects, listErr := listLessons(ctx, app, getHomeNamespace())
	if listErr != nil {
		app.printWarnings("The cluster's engines were not searched:", []string{cluster.ExplainError(listErr).Error()})
	}
	_, shared := memory.MapCopiesToLessons(workspace, objects)
	return append(lessons, memory.NewIndex(shared).Search(query, limit)...), nil
}

// warnOfUnsearchedEngines names the engines whose lessons a search may have missed.
func warnOfUnsearchedEngines(ctx context.Context, app *app, isInCluster bool) {
	var engines v1alpha1.MemoryEngineList
	if api, err := app.newAPIClient(); err != nil || api.List(ctx, &engines, client.InNamespace(getHomeNamespace())) != nil {
		return
	}
	for _, engine := range engines.Items {
		if isInCluster && !engine.Spec.Local() {
			_, _ = fmt.Fprintf(app.Err, "Only the cluster reaches %s, so this shows just what Lessons have put there.\n", engine.Name)
		} else if state := engine.Status.State; state != "" && state != v1alpha1.EngineAvailable {
			_, _ = fmt.Fprintf(app.Err, "%s may be missing here: it is %s, see `ward get memoryengines`.\n", engine.Name, state)
		}
	}
}

// decideLessonsOptions are the options of `ward lessons approve`, `discard` and `forget`.
type decideLessonsOptions struct {
	namespace string
	decision  string
}

func (o *decideLessonsOptions) AddFlags(flags *pflag.FlagSet) {
	addNamespaceFlag(flags, &o.namespace)
}

func newDecideCommand(app *app, verb, decision, short string) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " NAME...", Short: short, Args: requireArgs(1, unlimitedArgs)}
	cmd.Example = "  ward lessons " + verb + " lesson-3fa85f6457"
	return bindOptions(app, &decideLessonsOptions{decision: decision}, cmd)
}

func (o *decideLessonsOptions) run(ctx context.Context, app *app, names []string) error {
	api, lessons, err := listLessons(ctx, app, o.namespace)
	if err != nil {
		return err
	}
	var selected []v1alpha1.Lesson
	for _, name := range names {
		named := slices.DeleteFunc(slices.Clone(lessons), func(l v1alpha1.Lesson) bool {
			return l.Name != strings.TrimPrefix(name, "lesson/") && memory.ComputeID(l.Spec.Text) != name
		})
		if len(named) == 0 {
			return fmt.Errorf("there is no Lesson %q: `ward lessons` lists them, and one written into a file manually is removed there", name)
		} else if len(named) > 1 {
			return fmt.Errorf("%d Lessons have that text: give a name from `ward lessons`", len(named))
		}
		selected = append(selected, named[0])
	}
	for _, lesson := range selected {
		if err := api.Patch(ctx, &lesson, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"decision":%q}}`, o.decision))); err != nil {
			return err
		}
		app.printf("lesson/%s %s\n", lesson.Name, o.decision)
	}
	return nil
}
