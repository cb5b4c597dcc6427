package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wardcouncil.io/ward/internal/catalog"
)

// presetsOptions are the options of `ward presets`.
type presetsOptions struct {
	output outputFlag
}

func (o *presetsOptions) AddFlags(flags *pflag.FlagSet) {
	o.output.addFlag(flags, formatJSON, formatYAML)
}

func newPresetsCommand(app *app) *cobra.Command {
	return bindOptions(app, &presetsOptions{}, &cobra.Command{
		Use:               "presets [PRESET]",
		Short:             "List the preset advisors, or show one",
		Example:           "  ward presets\n  ward presets security-auditor",
		Args:              requireArgs(0, 1),
		ValidArgsFunction: completePresets,
	})
}

func (o *presetsOptions) run(_ context.Context, app *app, args []string) error {
	if len(args) == 1 {
		return printPreset(app, args[0], &o.output)
	}
	if o.output.isStructured() {
		return app.printData(o.output.format, catalog.ListPresets())
	}
	rows := [][]string{{"PRESET", "BENCH", "REVIEWS"}}
	for _, preset := range catalog.ListPresets() {
		rows = append(rows, []string{preset.ID, preset.Bench, preset.Description})
	}
	return app.printTable(rows)
}

func printPreset(app *app, id string, output *outputFlag) error {
	preset, err := catalog.FindPreset(id)
	if err != nil {
		return err
	}
	if output.isStructured() {
		return app.printData(output.format, preset)
	}
	app.printf("%s (%s)\n\n%s\n\n", preset.Role, preset.Title, preset.Instructions)
	return printSkills(app, slices.DeleteFunc(catalog.ListSkills(), func(s catalog.Skill) bool { return !slices.Contains(preset.Skills, s.ID) }))
}

func completePresets(*cobra.Command, []string, string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, preset := range catalog.ListPresets() {
		ids = append(ids, cobra.CompletionWithDesc(preset.ID, preset.Description))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// skillsOptions are the options of `ward skills`.
type skillsOptions struct {
	output outputFlag
}

func (o *skillsOptions) AddFlags(flags *pflag.FlagSet) {
	o.output.addFlag(flags, formatJSON, formatYAML)
}

func newSkillsCommand(app *app) *cobra.Command {
	return bindOptions(app, &skillsOptions{}, &cobra.Command{
		Use:   "skills [ID | WORD...]",
		Short: "List, search or show the built-in skills",
		Example: `  ward skills                          # all of them
  ward skills django query             # those that have both words
  ward skills n-plus-one-query-audit   # the text of one`,
	})
}

func (o *skillsOptions) run(_ context.Context, app *app, words []string) error {
	query := strings.Join(words, " ")
	if skill, ok := catalog.FindBuiltInSkill(query); ok {
		if o.output.isStructured() {
			return app.printData(o.output.format, skill)
		}
		app.printf("%s: %s\nTriggers: %s\n\n%s\n", skill.ID, skill.Description, strings.Join(skill.Triggers, ", "), skill.Body)
		return nil
	}
	found := catalog.SearchSkills(catalog.ListSkills(), query)
	switch {
	case len(found) == 0:
		return fmt.Errorf("no built-in skill matches %q: this command does not list the skills in a workspace's .agents/skills, and `ward get skills` lists Skill resources", query)
	case o.output.isStructured():
		return app.printData(o.output.format, found)
	}
	return printSkills(app, found)
}

func printSkills(app *app, skills []catalog.Skill) error {
	rows := [][]string{{"SKILL", "APPLIES"}}
	for _, skill := range skills {
		rows = append(rows, []string{skill.ID, skill.Description})
	}
	return app.printTable(rows)
}
