"""From what agents did to the index of transcripts and to session records."""
