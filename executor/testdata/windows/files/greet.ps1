param($Name)
"héllo $Name"
exit 4
