LIKE = {"front.xyz": "scan.xyz", "side.xyz": "other-scan.xyz", "survey.las": "scan.xyz"}
