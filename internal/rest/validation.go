package rest

import "github.com/playhook/playhook/executor"

// ValidationOf gives a report as the API shows it, where no list is null.
func ValidationOf(report executor.Report) Validation {
	v := Validation{
		Valid: len(report.Errors) == 0, Errors: Listed(report.Errors), Warnings: Listed(report.Warnings),
		Hosts: Listed(report.Hosts), Plays: []PlayOutline{},
	}
	for _, play := range report.Plays {
		outline := PlayOutline{Playbook: play.Playbook, Name: play.Name, Pattern: play.Pattern, Tags: Listed(play.Tags), Hosts: Listed(play.Hosts), Tasks: []TaskOutline{}}
		for _, task := range play.Tasks {
			outline.Tasks = append(outline.Tasks, TaskOutline{Name: task.Name, Tags: Listed(task.Tags)})
		}
		v.Plays = append(v.Plays, outline)
	}
	return v
}

// Report is the reverse of ValidationOf.
func (v Validation) Report() executor.Report {
	report := executor.Report{Errors: v.Errors, Warnings: v.Warnings, Hosts: v.Hosts}
	for _, play := range v.Plays {
		outline := executor.PlayOutline{Playbook: play.Playbook, Name: play.Name, Pattern: play.Pattern, Tags: play.Tags, Hosts: play.Hosts}
		for _, task := range play.Tasks {
			outline.Tasks = append(outline.Tasks, executor.TaskOutline(task))
		}
		report.Plays = append(report.Plays, outline)
	}
	return report
}

// Listed keeps a required list from being null in JSON.
func Listed[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
