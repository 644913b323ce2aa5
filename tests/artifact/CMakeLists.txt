plex_test(artifact_test mln_artifact)
