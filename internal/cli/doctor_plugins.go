package cli

import (
	"cmp"
	"fmt"

	"wardcouncil.io/ward/internal/cli/setup"
	"wardcouncil.io/ward/internal/home"
)

// dshPartNames names the parts of DSH's plugin by their codes.
var dshPartNames = map[string]string{
	"sessions": "the review of sessions", "channel": "the channel of Ward's pages", "command": "the /ward command",
	"settings": "the settings page", "badge": "the badge", "notices": "the notices and the pairing dialog", "cards": "the cards in the chat",
}

// checkPlugins reports the parts that DSH's plugin could not mount, and shims that another build of Ward installed.
func checkPlugins() (checks []checkResult) {
	dir, err := home.Find()
	if err != nil {
		return nil // the check of Ward itself reports it
	}
	reports, err := setup.ReadDSHReports(dir)
	if err != nil {
		checks = append(checks, checkResult{"shim/dsh", resultFault, err.Error(), "delete that file, and restart DSH"})
	}
	for _, report := range reports {
		for _, problem := range report.Problems {
			detail := fmt.Sprintf("in profile %s, DSH (%s) could not mount %s: %s",
				report.Profile, cmp.Or(report.Version, "unknown version"), cmp.Or(dshPartNames[problem.Part], problem.Part), problem.Reason)
			checks = append(checks, checkResult{"shim/dsh", resultFault, detail, "upgrade Ward, run `ward init` and restart DSH; `ward ui` has every page without DSH"})
		}
	}
	profiles, _ := setup.ListDSHProfiles() // checkAgents reports the errors of this function and the next two
	for _, profile := range profiles {
		if hasPlugin, _ := setup.HasPlugin(profile); hasPlugin && !setup.HasBundledPlugin(profile) {
			checks = append(checks, checkResult{"shim/dsh", resultNote, "profile " + profile + " has the plugin of another build of Ward", "run `ward setup dsh --profile " + profile + "`"})
		}
	}
	if extension, _ := setup.FindPiExtension(); extension.IsInstalled && !extension.IsCurrent {
		checks = append(checks, checkResult{"shim/pi", resultNote, "pi has the extension of another build of Ward", "run `ward setup pi`"})
	}
	return checks
}
