from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('governance', '0005_notices_and_counts'),
    ]

    operations = [
        migrations.CreateModel(
            name='Draft',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
            ],
            options={
                'verbose_name_plural': 'draft',
                'managed': False,
                'default_permissions': (),
            },
        ),
    ]
