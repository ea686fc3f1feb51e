"""Views: results with their words, classes and colours decided. The writers only draw them."""
