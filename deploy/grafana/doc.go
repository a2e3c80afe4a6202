// Package grafana has only tests, which compare the dashboard in this folder with the metrics of a real server.
package grafana
