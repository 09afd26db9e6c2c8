"""What a site hands to browsers besides the model. `bundles` is built from web/, and is never edited by hand."""
